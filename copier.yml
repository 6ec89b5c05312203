# Copier asks the questions and renders template/. Then one task, tasks/run.py, does what a
# template cannot: it builds the reader, merges our mode into .roomodes and writes the index.
# Longer defaults are macros in tasks/defaults.jinja.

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
  # If a first install finds rules, the task checks that none has our names, then adds our files.
  - "{% if roo_first_install and roo_has_rules %}/.roo{% endif %}"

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
      # Copier prints this command, so the URL must hold no password or token.
      - |-
        {% from 'tasks/defaults.jinja' import without_secrets with context -%}
        --repo={{ without_secrets(roo_skills_repo) }}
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

roo_answers_file:
  when: false
  default: |-
    {% from 'tasks/defaults.jinja' import answers_file with context -%}
    {{ answers_file() }}

roo_previous: # Our answers from the last run. Copier reads them itself only under the usual name.
  when: false
  type: json
  default: |-
    {% from 'tasks/defaults.jinja' import project_has with context -%}
    {{ (_external_data.our_answers if project_has(_copier_conf.answers_file | string) else {}) | to_json }}

roo_first_install:
  when: false
  type: bool
  default: "{{ not roo_previous }}"

roo_has_rules:
  when: false
  type: bool
  default: |-
    {% from 'tasks/defaults.jinja' import project_has with context -%}
    {{ project_has('.roo/rules*/*') != '' }}

roo_commands_found: # The user's own commands that have one of our names.
  when: false
  type: yaml
  default: |-
    {% from 'tasks/defaults.jinja' import users_commands with context -%}
    [{{ users_commands() }}]

# This question exists for its validator, the only way to stop Copier before its first write.
roo_link_out:
  type: str
  ask: false
  default: |-
    {% from 'tasks/defaults.jinja' import link_out_of_project with context -%}
    {{ link_out_of_project() }}
  validator: >-
    {% if _copier_conf.dst_path | string | realpath == '~' | expanduser | realpath %}
    Your home folder is not a project. To install for all your projects, run
    `roo-commander init --global`.
    {% elif roo_link_out %}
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
    {% from 'tasks/defaults.jinja' import any_skills with context -%}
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
    {% from 'tasks/defaults.jinja' import usual_python with context -%}
    {{ roo_previous.get('roo_python') or usual_python() }}
  validator: >-
    {% if not roo_python | regex_search('^[\\w./~][\\w./~:\\\\ ()+-]{0,99}\\Z') %}
    Give a plain command of up to 100 characters with no quotes, such as python3 or py -3.
    {% endif %}

roo_python_command: # roo_python, with any quotes that a shell needs.
  when: false
  default: |-
    {% from 'tasks/defaults.jinja' import as_typed with context -%}
    {{ as_typed(roo_python) }}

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
