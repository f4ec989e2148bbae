lib_sources = files(
  'core/buffer.c', 'core/context.c', 'core/engine.c', 'core/error.c', 'core/file.c',
  'core/option_table.c', 'core/options.c', 'core/random.c', 'core/registry.c', 'core/result.c',
  'nn/block.c', 'nn/encoder.c', 'nn/flat.c', 'nn/layers.c', 'nn/parameters.c',
  'saliency/chain.c', 'saliency/saliency.c',
  'select/ranking.c', 'select/selector.c',
  'smt/forward.c', 'smt/prepare.c', 'smt/session.c', 'smt/smt.c', 'smt/vit_load.c',
  'smt/vit_tokens.c')
lib_deps = system_deps
lib_sources += files('io/loader.c')
subdir('io/image')
subdir('io/dataset')
subdir('io/checkpoint')
subdir('smt/train')
subdir('smt/budget')
subdir('tdfn')
subdir('train')

lib_include = include_directories('.')
saccade_objects = static_library('saccade-objects', lib_sources,
  c_args: get_option('fuzzer') ? ['-fsanitize=fuzzer-no-link'] : [],
  include_directories: [public_include, lib_include],
  dependencies: lib_deps,
  link_whole: cpu_library,
  gnu_symbol_visibility: 'hidden',
  pic: true)

saccade_shared = shared_library('saccade',
  link_whole: saccade_objects,
  # It stays loaded, since dlclose could free neither FFTW's planner nor other threads' messages.
  link_args: private_archives + ['-Wl,-z,nodelete',
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  dependencies: lib_deps,
  version: meson.project_version(),
  soversion: 0,
  install: true)

saccade_static = custom_target('saccade-static',
  input: saccade_objects,
  output: 'libsaccade.a',
  command: [find_program('make-static.sh'), '@OUTPUT@', find_program('ld'), find_program('objcopy'),
    find_program('ar'), '@INPUT@', private_archives],
  install: true,
  install_dir: get_option('libdir'),
  install_tag: 'devel')

# Made here, since the library looks for modules beside itself.
cuda_module = []
if have_cuda
  cuda_module = custom_target('saccade-cuda',
    input: cuda_objects,
    output: 'libsaccade-cuda.so',
    command: nvcc_link,
    install: true,
    install_dir: get_option('libdir'),
    install_tag: get_option('wheel') ? 'python-runtime' : 'runtime')
endif

saccade_dep = declare_dependency(
  include_directories: [public_include, cpp_include],
  link_with: saccade_shared)
saccade_static_dep = declare_dependency(
  include_directories: [public_include, cpp_include],
  link_with: saccade_static,
  dependencies: lib_deps)

# For tests, which reach the hidden functions too.
saccade_internal_dep = declare_dependency(
  include_directories: [public_include, lib_include],
  link_with: saccade_objects,
  link_args: private_archives,
  dependencies: lib_deps)

subdir('package')
