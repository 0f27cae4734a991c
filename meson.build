project('cudaup', 'c', 'cpp',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=release', 'optimization=2'])

cc = meson.get_compiler('c')
python = import('python').find_installation()
os = host_machine.system() == 'darwin' ? 'macos' : host_machine.system()

add_project_arguments(
  '-D_GNU_SOURCE', '-D_DARWIN_C_SOURCE', '-D_FILE_OFFSET_BITS=64',
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_72', '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_72',
  '-DCUP_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments('-Wshadow', '-Wmissing-prototypes', '-Wformat-security', '-Wvla',
    '-Wno-missing-field-initializers', '-ffunction-sections', '-fdata-sections'),
  language: 'c')

subdir('meson')

sources_script = files('scripts/sources.py')
listed = {}
foreach kind : ['code', 'resources', 'unit-tests', 'fuzzer']
  listed += {kind: files(run_command(python, sources_script, kind, os, check: true).stdout().split())}
endforeach

generated = [
  custom_target('resources', input: listed['resources'], output: 'resources.c',
    command: [python, files('scripts/embed.py'), '@OUTPUT@', meson.project_source_root(), '@INPUT@']),
  configure_file(output: 'registry.c', capture: true,
    command: [python, sources_script, 'registry', os]),
]

include = include_directories('src')
# The one C++ file. Unoptimized it reads a large lock slowly, and beyond -O1 it only builds slowly.
toml = static_library('toml', 'src/project/toml-library.cpp',
  include_directories: include, dependencies: [toml_headers, libraries],
  cpp_args: ['-fno-exceptions', '-ffunction-sections', '-fdata-sections'],
  override_options: ['cpp_std=c++17', 'optimization=1', 'debug=false', 'werror=false'])
core = declare_dependency(
  link_with: [static_library('cudaup', listed['code'], generated,
    include_directories: include, dependencies: libraries), toml],
  include_directories: include,
  dependencies: libraries)

# Long paths, and UTF-8 for the libraries that use Windows' narrow calls.
manifest = os == 'windows' ? import('windows').compile_resources('packaging/windows/cudaup.rc',
  include_directories: include_directories('packaging/windows'),
  depend_files: 'packaging/windows/cudaup.manifest') : []

executable('cudaup', 'src/main.c', manifest, dependencies: core, link_language: 'c', install: true)

# These are built before the tests start. Tests run side by side, and two builds in one folder
# overwrite each other's files.
test_programs = [executable('unit-tests', listed['unit-tests'], manifest, dependencies: core,
  link_language: 'c', build_by_default: false)]
foreach name : ['examine-wheels', 'try-imports']
  test_programs += executable(name, 'tests/support' / name + '.c', dependencies: core,
    build_by_default: false)
endforeach
subdir('tests/support/mac')
alias_target('test-programs', test_programs)

executable('fuzzer', listed['fuzzer'], dependencies: core, link_language: 'c', build_by_default: false,
  link_args: ['-fsanitize=fuzzer', '-Wl,--wrap=g_mapped_file_get_contents,--wrap=g_intern_string'])
