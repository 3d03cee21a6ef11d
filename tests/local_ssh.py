"""A script in the place of ssh: every node is this machine, and no name is ever looked up."""

LOCAL_SSH = """
[ "$1" != -G ] || exec echo "hostname 127.0.0.1"
while [ "$1" != -- ]; do shift; done
exec sh -c "$3"
"""
