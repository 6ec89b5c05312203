# Copier asks the questions and renders template/. Then one task, tasks/run.py, does what a
# template cannot: it builds the reader, merges our mode into .roomodes and writes the index.

_min_copier_version: "9.19.1"
_subdirectory: template
_answers_file: "{{ roo_answers_file }}"

# Files of the project that the defaults below read. Copier loads each on first use.
_external_data:
  usual_answers: .copier-answers.yml
  our_answers: "{{ _copier_conf.answers_file }}"
  state: .roo/commander/state.json

_exclude:
  - __pycache__
  - "{% for name in roo_own_commands %}/.roo/commands/{{ name }}.md\n{% endfor %}"
  # Where a first install meets rules, the task checks that none has our names, then adds our files.
  - "{% if roo_first_install and (roo_project ~ '/.roo/rules*/*') | fileglob %}/.roo{% endif %}"

# A copy would stop half-way at the first file that differs, so it skips them all, and the task
# renews those that were not edited. An update always has `overwrite` set.
_skip_if_exists:
  - "{% if roo_first_install or not _copier_conf.overwrite %}/.roo/**{% endif %}"

# An update replays `_tasks`, the old version's too, in temporary folders and before its diff is
# applied. So the task runs as a task only on copy, and after an update as a migration.
_tasks:
  - command: &install
      - "{{ _copier_python }}"
      - -B # No -I: that would hide the packages of a Copier installed with `pip install --user`.
      - "{{ _copier_conf.src_path }}/tasks/run.py"
      - "{{ _copier_operation }}"
      - "--answers={{ _copier_conf.answers_file }}"
      # Copier prints this command, so the URL loses its password and, over http, the user name and
      # the query, which may be tokens.
      - >-
        --repo={{ roo_skills_repo | regex_replace('(://[^/:@]*):(?!\\d*/)[^@]*(@[^/]*)?@', '\\1@')
        | regex_replace('(?i)(https?://)([^/]*@)?([^?#]*)(\\?[^#]*)?', '\\1\\3') }}
      - "--first-install={{ roo_first_install }}"
      # The package sets these two; `init --force` is `-d _force=true`.
      - "--force={{ _copier_conf.data.get('_force', false) | bool }}"
      - "--from-package={{ '_from_package' in _copier_conf.data }}"
    when: "{{ _copier_operation == 'copy' }}"
_migrations:
  - command: ["{{ _copier_python }}", -B, "{{ _copier_conf.src_path }}/tasks/run.py", before-update]
    when: "{{ _stage == 'before' }}"
  - command: *install

# --- Facts about the project: worked out at each run, never asked and never stored. ---
# `PATTERN | fileglob` lists the files that match, so it also says whether a file exists.

roo_project: # The project's folder, escaped for use in a pattern.
  when: false
  default: "{{ _copier_conf.dst_path | string | regex_replace('([*?[])', '[\\\\1]') }}"

roo_answers_file: # The usual name, unless another template has it.
  when: false
  default: |-
    {% set usual, second = '.copier-answers.yml', '.copier-answers.roo-commander.yml' -%}
    {% if (roo_project ~ '/' ~ usual) | fileglob -%}
      {{ usual if 'roo_python' in _external_data.usual_answers else second }}
    {%- else -%}
      {{ second if (roo_project ~ '/' ~ second) | fileglob else usual }}
    {%- endif %}

roo_previous: # Our answers from the last run. Copier reads them itself only under the usual name.
  when: false
  type: json
  default: >-
    {{ (_external_data.our_answers if (roo_project ~ '/' ~ _copier_conf.answers_file) | fileglob
        else {}) | to_json }}

roo_first_install:
  when: false
  type: bool
  default: "{{ not roo_previous }}"

roo_commands_found: # Files, or links, that have one of our commands' names and are not ours.
  when: false
  type: yaml
  default: |-
    {% set has_state = (roo_project ~ '/.roo/commander/state.json') | fileglob -%}
    {% set folder = (_copier_conf.dst_path ~ '/.roo/commands') | realpath ~ _copier_conf.sep -%}
    {% set source = _copier_conf.src_path | string | regex_replace('([*?[])', '[\\1]') -%}
    [
    {% for template in (source ~ '/template/.roo/commands/*') | fileglob | sort -%}
      {% set name = (template | basename).split('.')[0] -%}
      {% set file = '.roo/commands/' ~ name ~ '.md' -%}
      {% set is_link = (folder ~ name ~ '.md') | realpath != folder ~ name ~ '.md' -%}
      {% set is_ours = file in _external_data.state.files if has_state
           else roo_previous and name not in roo_previous.roo_own_commands -%}
      {% if ((roo_project ~ '/' ~ file) | fileglob or is_link) and not is_ours %}{{ name }},{% endif %}
    {% endfor -%}
    ]

# Not an answer but a check: only a validator can stop Copier before its first write.
roo_link_out:
  type: str
  ask: false
  default: |-
    {% set top = _copier_conf.dst_path | string | realpath ~ _copier_conf.sep -%}
    {% for name in ['.roo', '.roo/rules', '.roo/rules-roo-commander', '.roo/commands',
         '.roo/commander', '.roo/commander/skills']
         if not ((top ~ name) | realpath).startswith(top) %}{{ name if loop.first }}{% endfor %}
  validator: >-
    {% if roo_link_out %}
    {{ roo_link_out }} is a link that leaves the project, and Copier does not write through one.
    Nothing was written. Make it a real folder, with links to single files in it if you like.
    {% endif %}

# --- The answers. They are asked once; change one later with `-d NAME=VALUE` or `--ask NAME`. ---

roo_skill_dirs:
  help: More folders to search for skills, such as [~/notes/skills, packages/*/skills]
  type: yaml
  ask: "{{ roo_first_install }}"
  default: "{{ roo_previous.get('roo_skill_dirs', []) | to_json }}"
  validator: >-
    {% if roo_skill_dirs is number or roo_skill_dirs is mapping
      or (roo_skill_dirs or []) | reject('string') | list %}
    Give a list of folders, each in quotes, such as ["~/notes/skills"].
    {% endif %}

roo_personal_skills:
  help: Name the skills of your home folder in the index? Git then ignores the index
  type: bool
  ask: "{{ roo_first_install }}"
  default: "{{ roo_previous.get('roo_personal_skills', true) }}"

roo_index:
  help: What the index says of each skill
  type: str
  choices: [names, summaries]
  ask: false
  # A project from before this answer existed has summaries, and keeps them.
  default: "{{ 'names' if roo_first_install else roo_previous.get('roo_index', 'summaries') }}"

roo_attach:
  help: Keep a /skill.NAME command for each skill, which hands it to a task whole?
  type: bool
  ask: false
  default: "{{ roo_previous.get('roo_attach', true) }}"

roo_attach_all:
  help: Keep a /skill.NAME command also for the skills that the index leaves out?
  type: bool
  ask: false
  # A project from before this answer existed has them all, and keeps them.
  default: "{{ roo_previous.get('roo_attach_all', not roo_first_install) }}"

roo_clone_offer:
  help: You have no skills yet. Clone github.com/jezweb/claude-skills into ~/.roo-commander?
  type: bool
  default: false
  when: >-
    {% from 'tasks/probe.jinja' import any_skills with context -%}
    {{ roo_first_install and not _copier_conf.defaults and not roo_skill_dirs
       and 'roo_skills_repo' not in _copier_conf.data and not any_skills() }}

roo_skills_repo:
  help: A git URL or owner/name to clone skills from
  type: str
  when: false
  default: "{{ 'jezweb/claude-skills' if roo_clone_offer }}"

roo_python:
  help: How modes spell Python
  type: str
  ask: "{{ roo_first_install }}"
  default: |-
    {% from 'tasks/probe.jinja' import usual_python with context -%}
    {{ roo_previous.get('roo_python') or usual_python() }}
  validator: >-
    {% if not roo_python | regex_search('^[\\w./~][\\w./~:\\\\ ()+-]{0,99}\\Z') %}
    Give a plain command of up to 100 characters with no quotes, such as python3 or py -3.
    {% endif %}

# roo_python as it is typed. In a program's path, spaces and brackets are quoted where they stand,
# as in C:\Program" "Files\Python\python.exe: PowerShell takes a wholly quoted word for a string.
roo_python_command:
  when: false
  default: |-
    {% set path = roo_python | regex_search('^\\S*[/\\\\]\\S*(( +[^ /\\\\-]\\S*)* +[^ /\\\\-]\\S*[/\\\\]\\S*)?') or '' -%}
    {{ path | regex_replace('([ ()]+)', '"\\1"') }}{{ roo_python[path | length:] }}

roo_global: # `roo-commander init --global` sets it, to render the texts for all projects.
  when: false
  type: bool
  default: false

roo_folder: # Where the settings, the starter skills and the catalogue are. Roo does not expand ~.
  when: false
  type: str
  default: >-
    {{ '~/.roo-commander' | expanduser | replace('\\', '/') if roo_global else '.roo/commander' }}

roo_reader: # The whole command that runs the reader.
  when: false
  type: str
  default: >-
    {{ roo_python_command }}
    {{ '"%s/roo-commander.pyz"' % roo_folder if roo_global else '.roo/roo-commander.pyz' }}

roo_git_summary: # The commands that run two scripts of a starter skill.
  when: false
  type: str
  default: >-
    {{ roo_python_command }}
    {{ '"' * roo_global ~ roo_folder }}/skills/session-md-handoff/scripts/git_summary.py{{ '"' * roo_global }}

roo_scan_secrets:
  when: false
  type: str
  default: "{{ roo_git_summary | replace('git_summary.py', 'scan_secrets.py') }}"

roo_own_commands:
  help: Slash commands of your own, to be left alone
  type: yaml
  ask: false
  default: "{{ roo_commands_found | to_json }}"
  # A stored list that is out of date fails the second test, so Copier takes the default instead.
  validator: >-
    {% if roo_own_commands | type_debug != 'list'
      or roo_own_commands | map('string') | map('regex_search', '^[\\w-]+\\Z') | reject | list %}
    Give a list of names, such as [release].
    {% elif roo_commands_found | reject('in', roo_own_commands) | list
      or ('roo_own_commands' not in _copier_conf.data and roo_own_commands != roo_commands_found) %}
    Your own commands here are {{ roo_commands_found }}. List them, or move them away to get ours.
    {% endif %}

roo_mcp:
  help: Register the reader as an MCP server, so that Architect and Ask can search skills too?
  type: bool
  ask: "{{ roo_first_install }}"
  default: "{{ roo_previous.get('roo_mcp', false) }}"

roo_other_agents:
  help: Other agents to tell about the skills, through AGENTS.md
  type: str
  multiselect: true
  choices: [kilo, cline]
  ask: "{{ roo_first_install }}"
  default: "{{ roo_previous.get('roo_other_agents', []) | to_json }}"
