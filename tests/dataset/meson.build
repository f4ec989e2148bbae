foreach name : ['arrays', 'idx', 'photos', 'real_data']
  test('dataset-' + name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: test_dep), timeout: 120)
endforeach
