lib_sources = files(
  'core/buffer.c', 'core/error.c', 'core/file.c', 'core/option_table.c', 'core/options.c',
  'core/random.c', 'core/engine.c', 'nn/block.c')
lib_deps = system_deps
subdir('io/image')
subdir('io/dataset')
subdir('io/checkpoint')

lib_include = include_directories('.')
saccade_objects = static_library('saccade-objects', lib_sources,
  include_directories: [public_include, lib_include],
  dependencies: lib_deps,
  gnu_symbol_visibility: 'hidden',
  pic: true)

# For tests, which reach the hidden functions too.
saccade_internal_dep = declare_dependency(
  include_directories: [public_include, lib_include],
  link_with: saccade_objects,
  dependencies: lib_deps)
saccade_dep = saccade_internal_dep
