"""As sitecustomize.py, it takes torch.ao.quantization away from every process, as soon as torch itself has loaded."""

import importlib.machinery
import sys

GONE = ("torch.ao.quantization", "torch.quantization")


def is_gone(name):
    return any(name == each or name.startswith(f"{each}.") for each in GONE)


class Remover:
    done = False

    def find_spec(self, name, path, target=None):
        if self.done and is_gone(name):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        if name != "torch":
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        load = spec.loader.exec_module
        spec.loader.exec_module = lambda torch: (load(torch), self.remove(torch))
        return spec

    def remove(self, torch):
        for name in list(filter(is_gone, sys.modules)):
            del sys.modules[name]
        del torch.ao.quantization, torch.quantization
        self.done = True


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, Remover())
