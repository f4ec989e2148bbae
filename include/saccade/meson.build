public_headers = files(
  'backend.h', 'base.h', 'context.h', 'dataset.h', 'draw.h', 'image.h', 'options.h', 'result.h',
  'saccade.h', 'saliency.h', 'selector.h', 'smt.h')
install_headers(public_headers, subdir: 'saccade')
