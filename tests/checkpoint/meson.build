checkpoint_support = static_library('checkpoint-support', 'checkpoint_support.c',
  dependencies: test_dep)
foreach name : ['families', 'refusals', 'safetensors', 'chunks', 'limits']
  test('checkpoint-' + name,
    executable('test_' + name, 'test_@0@.c'.format(name),
      link_with: checkpoint_support,
      dependencies: test_dep),
    timeout: 120)
endforeach

answer = executable('answer', 'answer.c', dependencies: saccade_dep)
foreach name : ['real_checkpoints', 'timm_architectures']
  test(name, find_program('with-peers.sh'),
    args: [files(name + '.py'), answer],
    suite: 'real',
    timeout: 900)
endforeach
