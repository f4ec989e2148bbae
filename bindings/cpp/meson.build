# Only a header, so the library builds and installs without a C++ compiler.
cpp_include = include_directories('.')
install_headers('saccade/saccade.hpp', subdir: 'saccade')
