"""What starts the vendored helper. It imports nothing else of skillgen's.

The zip holds a copy as `skillgen_launcher`, since an older Python cannot import `skillgen` itself.
cache.py and relaunch.py run under that older Python, back to 3.7.
"""
