foreach name : ['gradients']
  program = executable('test_' + name, 'test_@0@.c'.format(name), dependencies: rig_dep)
  foreach isa : instruction_sets.keys()
    test('@0@ @1@'.format(name, isa), program, suite: 'tdfn', timeout: 300,
      env: {'SACCADE_TEST_OPTIONS': 'isa=@0@ threads=1'.format(isa)})
  endforeach
endforeach
