"""A report is the file in which ``collect`` keeps what one device or one runner did with our calls.

This package defines that file, checks it as untrusted input, and names the reports of a project. It shows nothing: the
runtimes give a runner its column and its page, and ``devices`` does so for a device.
"""
