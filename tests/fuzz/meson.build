fuzz_sources = files('checkpoints.c', 'datasets.c', 'exif.c', 'fuzz.c', 'options.c', 'state.c',
  'trials.c')
fuzz_args = '-DFIXTURES="@0@"'.format(meson.project_source_root() / 'tests/fixtures')
fuzz_targets = static_library('fuzz-targets', fuzz_sources,
  c_args: fuzz_args,
  dependencies: saccade_internal_dep)
test('fuzz-corpus',
  executable('test_corpus', 'test_corpus.c',
    c_args: fuzz_args,
    link_with: fuzz_targets,
    dependencies: test_dep),
  timeout: 120)

if get_option('fuzzer')
  executable('fuzzer', 'fuzzer.c',
    link_args: '-fsanitize=fuzzer',
    link_with: fuzz_targets,
    dependencies: saccade_internal_dep)
endif
