test_models = static_library('test-models', 'models.c', dependencies: test_dep)
foreach name : ['loader', 'smt', 'threads']
  program = executable('test_' + name, 'test_@0@.c'.format(name),
    link_with: test_models, dependencies: test_dep)
  test(name, program, suite: 'smt', timeout: 300)
endforeach
test_budget = executable('test_budget', 'test_budget.c',
  link_with: test_models, dependencies: test_dep)
test('budget', test_budget, suite: 'smt', timeout: 300)
