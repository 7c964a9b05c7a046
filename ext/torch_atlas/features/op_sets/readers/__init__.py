"""Each format of op-set file has a reader here.

``files`` chooses the reader by the file's suffix. A reader only finds the rows, and leaves what they mean to the
package ``rows``.
"""
