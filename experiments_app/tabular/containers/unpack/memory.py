"""Capping this process's memory. No one call does it on every system."""

import contextlib
import sys

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    EXTENDED_LIMIT_INFORMATION, LIMIT_PROCESS_MEMORY = 9, 0x100

    class Limits(ctypes.Structure):
        """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, with the unused fields run together."""

        _fields_ = (
            ("times", ctypes.c_int64 * 2),
            ("flags", wintypes.DWORD),
            ("working_set", ctypes.c_size_t * 2),
            ("processes", wintypes.DWORD),
            ("affinity", ctypes.c_size_t),
            ("classes", wintypes.DWORD * 2),
            ("io", ctypes.c_uint64 * 6),
            ("process_memory", ctypes.c_size_t),
            ("job_and_peaks", ctypes.c_size_t * 3),
        )

    def cap_memory(size: int) -> None:
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = kernel.GetCurrentProcess.restype = wintypes.HANDLE
        job = wintypes.HANDLE(kernel.CreateJobObjectW(None, None))
        limits = Limits(flags=LIMIT_PROCESS_MEMORY, process_memory=size)
        kernel.SetInformationJobObject(job, EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, wintypes.HANDLE(kernel.GetCurrentProcess()))

else:
    import resource

    def cap_memory(size: int) -> None:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would leave the file's contents on disk
        with contextlib.suppress(ValueError):  # a lower cap is in force already, or macOS declines
            resource.setrlimit(resource.RLIMIT_AS, (size, size))
