# What `import skillgen` finds when the vendored helper is on sys.path. It gives way to the real package.
import sys

from skillgen_launcher.importer import Importer

sys.meta_path.insert(0, Importer(__spec__.loader))
del sys.modules["skillgen"]
__import__("skillgen")
