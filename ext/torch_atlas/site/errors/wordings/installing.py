"""Holds what is said where packages do not fit each other. A converter may wrap it, and is not at fault."""

from torch_atlas.site.errors.wordings.wording import PYTHON, PYTORCH, fallback, plain

_STACK = r"(torch(?:ao|_tensorrt)?|triton|onnx\w*|executorch|coremltools|openvino|tensorrt)\b"
_TOGETHER = "install the releases that are made for each other, best in a new environment, and run pip check"
_NO_TORCHSCRIPT = (
    r"module 'torch\.jit' has no attribute '(?:trace|trace_module|script|script_method|load|save|freeze|fork|wait"
    r"|interface|optimize_for_inference|set_fusion_strategy)'"
)

WORDINGS = (
    plain(
        "install-torchscript",
        PYTORCH,
        "module 'torch.jit' has no attribute 'trace'",
        _NO_TORCHSCRIPT,
        "no longer has TorchScript's public functions, from 2.16 on.",
        "use torch.export.export, and give Core ML or OpenVINO the exported program",
        "install a torch before 2.16",
    ),
    plain(
        "install-name",
        PYTHON,
        "cannot import name X from Y",
        rf"cannot import name '?\w+'? from '{_STACK}"
        rf"|(?!{_NO_TORCHSCRIPT})module '{_STACK}[\w.]*' has no attribute '(?!dynamo_export)"
        rf"|No module named '(?!coremltools\.lib){_STACK}\.",
        "looked for a name that your release of {1} lacks. Unless it is a typo, the code is made for another release.",
        _TOGETHER,
    ),
    plain(
        "install-symbol",
        PYTHON,
        "undefined symbol: X",
        r"(?:undefined symbol:|[Ss]ymbol not found(?::| in flat namespace)) '?_+Z\w*(?:at|c10|torch)\d"
        r"|operator torchvision::nms does not exist",
        "cannot load a compiled library, which was built against another torch than yours.",
        _TOGETHER,
        "build that library again, against the installed torch",
    ),
    plain(
        "install-library",
        PYTHON,
        "libnvinfer.so: cannot open shared object file",
        r"(lib(?:nvinfer|cudnn|cublas|cudart|torch|c10|openvino)[\w.]*): cannot open shared object file",
        "cannot find {1}, which a compiled package needs in exactly this version.",
        "install that version, and put its folder on LD_LIBRARY_PATH",
    ),
    plain(
        "install-numpy",
        PYTHON,
        "Numpy is not available",
        r"Numpy is not available|compiled using NumPy 1\.x cannot be run|_ARRAY_API not found"
        r"|numpy\.dtype size changed",
        "has a NumPy that a compiled package cannot use. Mostly that is NumPy 2 beside a torch older than 2.3.",
        "upgrade torch, or install numpy<2",
    ),
    fallback(
        "crash",
        PYTHON,
        "Segmentation fault",
        r"Segmentation fault|SIGSEGV|exit code -1073741819",
        "crashed inside compiled code, which leaves no traceback. Often two packages do not fit each other.",
        "run it with python -X faulthandler, and look up the call that it shows",
        _TOGETHER,
    )._replace(is_guess=True),
)
