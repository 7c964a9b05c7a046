"""One module for each runtime, named as it is. Each has ``read()``, and ``RUN`` if the runtime can be tried."""
