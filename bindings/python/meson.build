# What a wheel holds. With the Python files in purelib and the binaries in libdir, meson-python
# tags it py3-none-PLATFORM, so one wheel serves every Python.
if not get_option('command')
  error('The Python package fetches models with the saccade command; drop -Dcommand=false')
endif
purelib = import('python').find_installation(pure: true).get_install_dir()
install_data('_libsaccade_files.py', install_dir: purelib, install_tag: 'python-runtime')
install_subdir('libsaccade',
  exclude_directories: '__pycache__', install_dir: purelib, install_tag: 'python-runtime')
install_data(public_headers, cpp_header,
  install_dir: purelib / 'libsaccade/include/saccade', install_tag: 'python-runtime')

# A wheel cannot hold links, so the library goes in under its soname, beside the command.
foreach name, binary : {'libsaccade.so.0': saccade_shared, 'saccade': saccade_command}
  custom_target('wheel-' + name,
    input: binary,
    output: name,
    command: [find_program('patchelf'), '--set-rpath', '$ORIGIN', '--output', '@OUTPUT@', '@INPUT@'],
    install: true,
    install_dir: get_option('libdir'),
    install_tag: 'python-runtime')
endforeach
