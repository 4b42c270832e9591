"""Print the folder under a prefix into which `make install` puts the Python package."""

import site
import sys
from pathlib import Path

libraries = Path(sys.argv[1], "lib")
searched = map(Path, [*site.getsitepackages(), site.getusersitepackages()])
usual = libraries / "python{}.{}/site-packages".format(*sys.version_info)
print(next((folder for folder in searched if libraries in folder.parents), usual))
