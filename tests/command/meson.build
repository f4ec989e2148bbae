command_python = find_program('python3')
foreach name : ['usage', 'saliency', 'classify', 'eval', 'bench_info', 'tdfn', 'train',
                'budget', 'fetch', 'dev']
  test('command-' + name, command_python,
    args: ['-B', files('test_@0@.py'.format(name))],
    env: {'SACCADE_COMMAND': saccade_command.full_path()},
    depends: saccade_command,
    suite: ['command'] + (name == 'train' ? ['lengthy'] : []),
    timeout: 300)
endforeach
test('command-text', with_locales,
  args: [command_python.full_path(), '-B', files('test_text.py')],
  env: {'SACCADE_COMMAND': saccade_command.full_path()},
  depends: saccade_command,
  suite: 'command',
  timeout: 300)
