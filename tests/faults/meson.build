# The injector's WRAP replaces these.
wrapped = []
foreach name : ['cblas_sgemm', 'fftwf_plan_dft_1d', 'fsync', 'mmap', 'pthread_create']
  wrapped += '-Wl,--wrap=' + name
endforeach
faults_dep = declare_dependency(
  compile_args: '-DSANITIZED=@0@'.format(get_option('b_sanitize') == 'none' ? 0 : 1),
  include_directories: ['../image', '../train'],
  link_with: [pictures, runs, static_library('test-floats', 'floats.c', dependencies: check_dep)],
  dependencies: tdfn_support_dep)

test('conditions', executable('test_conditions',
    files('address_space.c', 'allocation.c', 'host.c', 'injector.c', 'jobs.c', 'runner.c',
      'training_jobs.c'),
    c_args: '-DSHARED_LIBRARY="@0@"'.format(saccade_shared.full_path()),
    link_args: wrapped,
    dependencies: faults_dep),
  suite: 'faults', depends: saccade_shared, timeout: 300)

test('calls', executable('test_calls',
    files('arguments.c', 'extremes.c', 'order.c', 'overflow.c', 'probe.c'),
    dependencies: faults_dep),
  suite: 'faults', timeout: 300)
