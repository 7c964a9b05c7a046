"""Quantizes and runs the smallest model that holds each pattern, by executing the script that the pages print."""
