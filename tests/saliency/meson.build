foreach name : ['saliency', 'selector']
  test(name, executable('test_' + name, 'test_@0@.c'.format(name), dependencies: test_dep),
    suite: 'saliency', timeout: 300)
endforeach
