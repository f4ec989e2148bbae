# A sanitised library cannot be loaded into an ordinary interpreter.
if get_option('b_sanitize') != 'none'
  subdir_done()
endif

python_env = {
  'SACCADE_BUILD_DIR': meson.project_build_root(),
  'PYTHONPATH': meson.project_source_root() / 'bindings/python',
  'PYTHONDONTWRITEBYTECODE': '1',
}
foreach name : ['budget', 'images', 'saliency', 'smt', 'tdfn', 'training', 'concurrency', 'package',
    'arguments']
  test('python-' + name, find_program('with-pytest.sh'),
    args: files('test_@0@.py'.format(name)),
    env: python_env,
    depends: [saccade_shared, saccade_command],
    suite: 'python',
    timeout: 300)
endforeach

foreach name, script : {'torch': 'torch_checks.py', 'torch-example': '../../examples/train_with_torch.py'}
  test('python-' + name, find_program('../checkpoint/with-peers.sh'),
    args: files(script),
    env: python_env,
    depends: saccade_shared,
    suite: 'real',
    timeout: 600)
endforeach

if is_variable('stand_in')
  test('python-budget on the stand-in', find_program('with-pytest.sh'),
    args: files('test_budget.py'),
    env: python_env + {'SACCADE_TEST_BACKEND': stand_in.full_path()},
    depends: [saccade_shared, stand_in],
    suite: 'python',
    timeout: 300)
  test('python-cuda-tensors', find_program('with-pytest.sh'),
    args: files('test_cuda_tensors.py'),
    env: python_env,
    depends: [saccade_shared, stand_in],
    suite: 'python',
    timeout: 300)
endif

test('saved-models', find_program('../checkpoint/with-peers.sh'),
  args: files('../train/saved_models.py'),
  env: python_env,
  depends: saccade_shared,
  suite: 'real',
  timeout: 600)
