# FFTW and OpenBLAS are linked as private copies. The host's own copies, MKL's symbols of the same
# names, and their thread settings then cannot reach ours, nor ours theirs.
private_archives = []
cpu_deps = system_deps
foreach name : ['fftw3f', 'openblas']
  archive = found[name].get_variable('libdir') / 'lib@0@.a'.format(name)
  if not import('fs').is_file(archive)
    error(archive, 'is missing. On Debian or Ubuntu: sudo apt-get install', wanted[name])
  endif
  private_archives += archive
  cpu_deps += found[name].partial_dependency(compile_args: true, includes: true)
endforeach
if not cc.links('extern int blas_server_avail; int main(void) { return blas_server_avail; }',
    args: [private_archives[1], '-lm', '-pthread'], name: 'OpenBLAS with locking')
  error('OpenBLAS is a serial build, which is not thread-safe. On Debian or Ubuntu:',
    'sudo apt-get install', wanted['openblas'])
endif

instruction_sets = {'portable': []}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {
    'avx2': ['-mavx2', '-mfma'],
    'avx512': ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl', '-mavx512vnni', '-mfma']}
endif
# GCC's early scheduling and its choice of loop counters each make the products spill on Arm.
neon_flags = ['-march=armv8.2-a+dotprod']
neon_gcc_flags = ['-fno-schedule-insns', '-fno-ivopts']
if host_machine.cpu_family() == 'aarch64'
  instruction_sets += {'neon': neon_flags + (cc.get_id() == 'gcc' ? neon_gcc_flags : [])}
endif
# Once it has unrolled a loop, GCC may give two live arrays one stack slot. At -O1 and -O2 that made
# layer norm's gradient wrong.
kernel_flags = ['-ffp-contract=off'] + cc.get_supported_arguments('-fstack-reuse=none')
if get_option('fuzzer')
  kernel_flags += '-fno-sanitize=undefined' # with it, Clang takes minutes over each unrolled file
endif
kernel_sources = files('kernels/activation.c', 'kernels/arrays.c', 'kernels/head_group.c',
  'kernels/norm.c', 'kernels/product.c', 'kernels/quantize.c', 'kernels/saliency.c',
  'kernels/softmax.c', 'kernels/strassen.c', 'kernels/table.c')
kernel_libraries = []
foreach isa, flags : instruction_sets
  if isa == 'avx512' and get_option('b_sanitize') != 'none'
    flags += ['-Og', '-g1'] # unrolled, its instrumented tiles take three times as long to compile
  endif
  kernel_libraries += static_library('kernels-' + isa, kernel_sources,
    c_args: flags + kernel_flags + ['-DSIMD_HEADER="simd_@0@.h"'.format(isa)],
    include_directories: public_include,
    gnu_symbol_visibility: 'hidden',
    pic: true)
endforeach

cpu_library = static_library('backend-cpu',
  files('attention.c', 'backend.c', 'blas.c', 'cosine.c', 'filter.c', 'fourier.c', 'linear.c', 'patches.c',
    'fixations.c', 'merging.c', 'pool.c', 'stream.c', 'tokens.c', 'training.c',
    'weight_gradient.c', 'weights.c'),
  include_directories: public_include,
  dependencies: cpu_deps,
  link_whole: kernel_libraries,
  gnu_symbol_visibility: 'hidden',
  pic: true)
