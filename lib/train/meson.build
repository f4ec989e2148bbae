lib_sources += files(
  'augment.c', 'checkpoint.c', 'labels.c', 'optimizer.c', 'samples.c', 'step.c', 'trainer.c')
