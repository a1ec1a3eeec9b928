"""Ending all that a command started, on Windows: a job object does it when its last handle closes."""

import ctypes
import struct
import sys
from ctypes import wintypes

_EXTENDED_LIMITS = 9
_KILL_ON_CLOSE = 0x2000
_SET_QUOTA_AND_TERMINATE = 0x0101
_LIMITS_SIZE = 144 if ctypes.sizeof(ctypes.c_void_p) == 8 else 112
_FLAGS_OFFSET = 16

_kernel: ctypes.CDLL
if sys.platform == "win32":
    _kernel = ctypes.WinDLL("kernel32")
    _kernel.CreateJobObjectW.restype = wintypes.HANDLE
    _kernel.OpenProcess.restype = wintypes.HANDLE


class Guard:
    def __init__(self) -> None:
        self.variables: dict[str, str] = {}
        self._job = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
        self._set_flags(_KILL_ON_CLOSE)

    def adopt(self, pid: int) -> None:
        process = wintypes.HANDLE(_kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid))
        _kernel.AssignProcessToJobObject(self._job, process)
        _kernel.CloseHandle(process)

    def end(self) -> None:
        _kernel.CloseHandle(self._job)

    def release(self) -> None:
        self._set_flags(0)
        _kernel.CloseHandle(self._job)

    def _set_flags(self, flags: int) -> None:
        limits = ctypes.create_string_buffer(_LIMITS_SIZE)
        struct.pack_into("I", limits, _FLAGS_OFFSET, flags)
        _kernel.SetInformationJobObject(self._job, _EXTENDED_LIMITS, limits, _LIMITS_SIZE)
