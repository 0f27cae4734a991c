# cudaup with the probe of macOS, for tests on Linux. These objects come before the library's.
if os == 'linux'
  test_programs += executable('mac-cudaup', 'sysctl.c',
    files('../../../src/main.c', '../../../src/probe/system/system-macos.c',
      '../../../src/probe/system/sysctl-macos.c', '../../../src/probe/system/no-cuda-macos.c'),
    dependencies: core, build_by_default: false)
endif
