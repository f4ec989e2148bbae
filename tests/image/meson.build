pictures = static_library('test-pictures', 'pictures.c', dependencies: test_dep)
foreach name : ['decode', 'draw', 'draw_fixations', 'formats_data', 'resize',
    'shrink', 'view']
  test('image-' + name, executable('test_' + name, 'test_' + name + '.c',
    c_args: '-DPNG_REFERENCE="@0@"'.format(meson.current_source_dir() / 'png_reference.py'),
    link_with: pictures,
    dependencies: test_dep), timeout: 120)
endforeach
