with_locales = find_program('with-locales.sh')
test('locale', with_locales,
  args: executable('test_locale', 'test_locale.c',
    include_directories: ['../dataset', '../train'],
    link_with: [runs, folders],
    dependencies: tdfn_support_dep),
  timeout: 120)
