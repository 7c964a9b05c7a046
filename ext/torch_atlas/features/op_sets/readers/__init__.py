"""One reader for each format of op-set file. Each finds the rows, and leaves their meaning to ``rows``."""
