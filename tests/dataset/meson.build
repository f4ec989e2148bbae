folders = static_library('folders', 'folders.c', dependencies: test_dep)
foreach name : ['arrays', 'idx', 'labels', 'photos', 'real_data']
  test('dataset-' + name,
    executable('test_' + name, 'test_' + name + '.c', link_with: folders, dependencies: test_dep),
    timeout: 120)
endforeach
