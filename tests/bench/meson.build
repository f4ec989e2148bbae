executable('accuracy', 'accuracy.c', dependencies: [saccade_dep, system_deps])
