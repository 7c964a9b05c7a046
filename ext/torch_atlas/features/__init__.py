"""One folder for each feature. Only what is called ``extract`` in one may import torch."""
