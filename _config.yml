title: Systematicity
author: The Systematicity authors
copyright: "2026–2027"

repository:
  # The repository's address, such as https://github.com/OWNER/NAME. A build on GitHub finds it
  # by itself. With no address, the pages show no Binder or repository button.
  url: ""
  branch: main

launch_buttons:
  binderhub_url: https://mybinder.org
  notebook_interface: jupyterlab

bookpress: # tools/bookpress/README.md explains these
  package: systematicity
  extras:
    notebooks: ""
    torch: '^(from|import) (torch|systematicity.*\b(tensor|cmnist|scan|torchnet)\b)'
  setup: |
    from systematicity import book

    book.check.allow_play()
  lab: make lab
  problem: A problem for you
  slow:
    - book/compositional-mnist
    - book/tensor-recurrent-network
    - book/scan
    - book/variety
    - book/language-models
    - book/optimizers
    - book/weight-independence
    - book/own-data
  papers: { jarvis: Jarvis et al. }

only_build_toc_files: true
exclude_patterns: [".*", "**/.*", _build, benchmarks, build, dist, lib, notebooks, tests, tools, README.md, CHANGELOG.md, cmnist-runs, finished-jobs]

execute:
  execute_notebooks: inline # the cache mode stays stale when the library changes
  raise_on_error: true # without it, a failed cell passes when the build is run again
  show_tb: true
  stderr_output: error
  eval_regex: ".*"
  timeout: 1800

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]

bibtex_bibfiles: [book/references.bib]

latex:
  use_jupyterbook_latex: false

sphinx:
  recursive_update: false
  config:
    # Jupyter Book's list, less those that load scripts from other hosts, and the toggle button
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx.ext.autodoc
      - sphinx.ext.mathjax
      - sphinx.ext.napoleon
      - sphinx-mathjax-offline
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_exercise
      - sphinx_external_toc
      - sphinx_multitoc_numbering
      - sphinx_proof
      - sphinxcontrib.bibtex
      - bookpress.extension
    nitpicky: true
    language: en
    autodoc_member_order: bysource
    autodoc_typehints: description
    autodoc_typehints_description_target: documented_params
    python_use_unqualified_type_names: true
    nitpick_ignore_regex: [["py:(class|data)", ".*"]] # other libraries' types have no page here
    add_module_names: false
    napoleon_google_docstring: false
    napoleon_use_ivar: true
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    html_context: { default_mode: auto }
    html_static_path: [book/_static]
    html_css_files: [chapters.css]
    copybutton_prompt_text: '>>> |\.\.\. ' # copy an example without its prompts and its output
    copybutton_prompt_is_regexp: true
    html_show_search_summary: false # search.js turns it on where the pages are served
    myst_heading_anchors: 3
    nb_code_prompt_show: Show code
    nb_code_prompt_hide: Hide code
    mathjax3_config:
      options: { enableMenu: false }
