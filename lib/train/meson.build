lib_sources += files(
  'augment.c', 'checkpoint.c', 'folder.c', 'labels.c', 'optimizer.c', 'run.c', 'samples.c',
  'settings.c', 'step.c', 'team.c', 'trainer.c')
