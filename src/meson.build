subdir('ranks')
saccade_command = executable('saccade',
  'arguments.c', 'batch.c', 'help.c', 'inputs.c', 'main.c', 'model.c', 'output.c', 'picture.c',
  'print.c', 'progress.c', 'report.c', 'text.c',
  'hub/blob.c', 'hub/cache.c', 'hub/http.c', 'hub/hub.c',
  'ranks/left_out.c', 'ranks/placement.c', 'ranks/ranks.c',
  'verbs/bench.c', 'verbs/classify.c', 'verbs/eval.c', 'verbs/fetch.c', 'verbs/info.c',
  'verbs/calibrate.c', 'verbs/saliency.c', 'verbs/train.c',
  dependencies: [saccade_dep, found['libcurl'], found['jansson'], found['libcrypto'],
                 found['libutf8proc'], cc.find_library('m')],
  link_depends: rank_modules,
  build_rpath: '$ORIGIN/ranks',
  install: true,
  # The first serves a tree that was moved, and the second a command that was copied out of it.
  install_rpath: ':'.join(['$ORIGIN/..' / get_option('libdir'),
    get_option('prefix') / get_option('libdir')]))
