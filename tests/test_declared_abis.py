"""The structs and numbers that we declare for DLPack and Arrow, against the headers that pyarrow bundles."""

import os
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def layouts_agree(ours, theirs, members):
    """A member is one name, or ours and theirs around an equals sign."""
    yield f"sizeof({ours}) == sizeof(struct {theirs})"
    for member in members.split():
        mine, other = member.split("=")[0], member.split("=")[-1]
        yield f"offsetof({ours}, {mine}) == offsetof(struct {theirs}, {other})"
        yield f"sizeof((({ours} *)0)->{mine}) == sizeof(((struct {theirs} *)0)->{other})"


def compile_assertions(real_header, newest_name, our_header, conditions):
    package = find_spec("pyarrow")
    real = package and Path(package.origin).parent / "include/arrow/c" / real_header
    if not real or not real.exists() or newest_name not in real.read_text():
        pytest.skip(f"no pyarrow is installed whose {real_header} has {newest_name}")
    lines = ["#include <stddef.h>", f'#include "{real}"', f'#include "{ROOT / our_header}"']
    lines += [f'_Static_assert({condition}, "{condition}");' for condition in conditions]
    command = [os.environ.get("CC", "cc"), "-fsyntax-only", "-I", ROOT / "include", "-x", "c", "-"]
    result = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr


def test_dlpack_is_declared_as_its_header_has_it():
    tensor = """data=data device_type=device.device_type device_id=device.device_id rank=ndim
        type.code=dtype.code type.bits=dtype.bits type.lanes=dtype.lanes shape=shape
        strides=strides byte_offset=byte_offset"""
    shared = " ".join(f"tensor.{pair.replace('=', '=dl_tensor.')}" for pair in tensor.split())
    shared += " context=manager_ctx deleter"
    numbers = """MAJOR=DLPACK_MAJOR_VERSION CPU=kDLCPU CUDA=kDLCUDA CUDA_HOST=kDLCUDAHost EXTENSION=kDLExtDev
        CUDA_MANAGED=kDLCUDAManaged INT=kDLInt UINT=kDLUInt FLOAT=kDLFloat BFLOAT=kDLBfloat COMPLEX=kDLComplex
        ROCM=kDLROCM ROCM_HOST=kDLROCMHost
        BOOL=kDLBool READ_ONLY=DLPACK_FLAG_BITMASK_READ_ONLY IS_COPIED=DLPACK_FLAG_BITMASK_IS_COPIED"""
    versioned = f"{shared} major=version.major minor=version.minor flags"
    conditions = [
        *layouts_agree("isti_dl_legacy", "DLManagedTensor", shared),
        *layouts_agree("isti_dl_managed", "DLManagedTensorVersioned", versioned),
        *(f"(int)ISTI_DL_{pair.replace('=', ' == (int)')}" for pair in numbers.split()),
    ]
    compile_assertions("dlpack_abi.h", "DLPACK_FLAG_BITMASK_IS_COPIED", "src/io/dlpack/abi.h", conditions)


def test_arrow_is_declared_as_its_header_has_it():
    last = "release private_data"
    nested = f"n_children children dictionary {last}"
    conditions = [
        *layouts_agree("istp_arrow_schema", "ArrowSchema", f"format name metadata flags {nested}"),
        *layouts_agree(
            "istp_arrow_array", "ArrowArray", f"length null_count offset n_buffers buffers {nested}"
        ),
        *layouts_agree("istp_arrow_stream", "ArrowArrayStream", f"get_schema get_next get_last_error {last}"),
        "ISTP_ARROW_NULLABLE == ARROW_FLAG_NULLABLE",
    ]
    compile_assertions("abi.h", "ArrowArrayStream", "python/core/arrow_abi.h", conditions)
