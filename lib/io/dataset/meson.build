libcsv = cc.find_library('csv', has_headers: 'csv.h', required: false)
if not libcsv.found()
  error('Missing libcsv. On Debian or Ubuntu: sudo apt-get install libcsv-dev')
endif
lib_sources += files(
  'arrays.c', 'class_folders.c', 'csv_layout.c', 'csv_rows.c', 'dataset.c', 'idx.c', 'labels_csv.c',
  'listing.c', 'match.c', 'names.c', 'reading.c')
lib_deps += [libcsv, found['libutf8proc'], found['zlib']]
