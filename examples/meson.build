classify_example = executable('classify', 'classify.c', dependencies: saccade_dep)
examples = [
  classify_example,
  executable('camera', 'camera.c', dependencies: saccade_dep),
  executable('frames', 'frames.c', dependencies: saccade_dep),
]
counting_backend = shared_module('saccade-counting', 'counting_backend.c',
  include_directories: public_include,
  dependencies: dependency('threads'),
  gnu_symbol_visibility: 'hidden')

have_cpp = add_languages('cpp', required: false, native: false)
if have_cpp
  batch_example = executable('batch', 'batch.cpp',
    dependencies: saccade_dep,
    override_options: ['cpp_std=c++17'])
endif
