# Only a header, so the library builds and installs without a C++ compiler.
cpp_include = include_directories('.')
cpp_header = files('saccade/saccade.hpp')
install_headers(cpp_header, subdir: 'saccade')
