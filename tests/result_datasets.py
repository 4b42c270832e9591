"""All datasets of a result file."""

import h5py


def datasets(path):
    found = {}
    with h5py.File(path) as file:
        file.visititems(lambda name, item: found.update(
            {name: item[:]} if isinstance(item, h5py.Dataset) else {}))
    return found
