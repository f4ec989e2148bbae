# How other builds find the library: as a Meson subproject, through pkg-config and through CMake.
# These files hold relative paths, so that the installed tree can be moved.

# A request that does not say which kind gets the first.
foreach static : get_option('default_library') == 'static' ? [true, false] : [false, true]
  meson.override_dependency('saccade', static ? saccade_static_dep : saccade_dep, static: static)
endforeach

pkgconfig = import('pkgconfig')
description = 'Vision transformers that look only where it matters'
pkgconfig.generate(
  name: 'saccade',
  description: description,
  libraries: ['-L${libdir}', '-lsaccade'],
  libraries_private: lib_deps)
# With both libraries in one folder, -lsaccade means the shared one even after pkg-config --static.
pkgconfig.generate(
  name: 'saccade-static',
  description: description + ' (static library)',
  libraries: ['${libdir}/libsaccade.a'] + lib_deps)

include_from_libdir = run_command('realpath', '--canonicalize-missing', '--no-symlinks',
  '--relative-to', get_option('prefix') / get_option('libdir'),
  get_option('prefix') / get_option('includedir'), check: true).stdout().strip()
cmake_values = {
  'VERSION': meson.project_version(),
  'POINTER_SIZE': cc.sizeof('void *'),
  'INCLUDE_FROM_LIBDIR': include_from_libdir,
}
foreach name : ['saccadeConfig.cmake', 'saccadeConfigVersion.cmake']
  configure_file(input: name + '.in', output: name, configuration: cmake_values,
    install_dir: get_option('libdir') / 'cmake/saccade', install_tag: 'devel')
endforeach
