_min_copier_version: "9.19.1"
_subdirectory: template
_answers_file: "{{ roo_answers_file }}"

# Loaded only where the file exists.
_external_data:
  answers: .copier-answers.yml
  beside: .copier-answers.roo-commander.yml
  commands: .roo/commander/commands.yml

_message_before_copy: |
  {% from 'tasks/probe.jinja' import skills_found with context -%}
  Roo Commander. {{ skills_found() }}

_exclude:
  - __pycache__ # pip compiles the scripts of the starter skills when it installs the package.
  - "{% if roo_in_the_way %}*{% endif %}" # Nothing is written; the task says why.
  - "{% for name in roo_own_commands %}/.roo/commands/{{ name }}.md\n{% endfor %}"

# A second copy would stop half-way at the first edited file. It passes them all by instead, and
# the task renews those that were not edited. An update always has `overwrite` set.
_skip_if_exists:
  - "{% if not _copier_conf.overwrite %}/.roo/**{% endif %}"

# An update replays `_tasks`, the old version's too, in temporary folders and before its diff is
# applied. So the task runs as a task only on copy, and after an update as a migration.
# No -I: that would hide the packages of a Copier installed with `pip install --user`.
_tasks:
  - command: &install
      - "{{ _copier_python }}"
      - -B
      - "{{ _copier_conf.src_path }}/tasks/run.py"
      - "{{ _copier_operation }}"
      - "--answers={{ _copier_conf.answers_file }}"
      - "--repo={{ roo_skills_repo }}"
      - "--in-the-way={{ roo_in_the_way | join(',') }}"
    when: "{{ _copier_operation == 'copy' }}"
_migrations:
  - command:
      - "{{ _copier_python }}"
      - -B
      - "{{ _copier_conf.src_path }}/tasks/run.py"
      - hold
    when: "{{ _stage == 'before' }}"
  - command: *install

# Facts about the project: worked out at each run, never asked and never stored.

roo_answers_file:
  when: false
  default: "{% from 'tasks/probe.jinja' import answers_file with context %}{{ answers_file }}"
roo_before:
  when: false
  type: json
  default: "{% from 'tasks/probe.jinja' import before with context %}{{ before | to_json }}"
roo_in_the_way:
  when: false
  type: json
  default: "{% from 'tasks/probe.jinja' import in_the_way with context %}{{ in_the_way | to_json }}"
roo_commands:
  when: false
  type: json
  default: "{% from 'tasks/probe.jinja' import commands with context %}{{ commands | to_json }}"
roo_their_commands:
  when: false
  type: json
  default: "{% from 'tasks/probe.jinja' import theirs with context %}{{ theirs | to_json }}"

# The answers. They are asked once; change one later with `-d NAME=VALUE` or `--ask NAME`.

roo_skill_dirs:
  help: More folders to search for skills, such as [~/notes/skills, packages/*/skills]
  type: yaml
  ask: &first_time "{{ not roo_before and not roo_in_the_way }}"
  default: "{{ roo_before.get('roo_skill_dirs', []) | to_json }}"
  validator: >-
    {% if roo_skill_dirs is number or roo_skill_dirs is mapping
      or (roo_skill_dirs or []) | reject('string') | list %}
    Give a list of folders, each in quotes, such as ["~/notes/skills"].
    {% endif %}

roo_personal_skills:
  help: Name the skills of your home folder in the index? Git then ignores the index
  type: bool
  ask: *first_time
  default: "{{ roo_before.get('roo_personal_skills', true) }}"

roo_index:
  help: What the index says of each skill
  type: str
  choices: [names, summaries]
  ask: false
  default: "{{ roo_before.get('roo_index', 'summaries') if roo_before else 'names' }}"

roo_attach:
  help: Keep a /skill.NAME command for each skill, which hands it to a task whole?
  type: bool
  ask: false
  default: "{{ roo_before.get('roo_attach', true) }}"

roo_clone_offer:
  help: You have no skills yet. Clone github.com/jezweb/claude-skills into ~/.roo-commander?
  type: bool
  default: false
  when: >-
    {% from 'tasks/probe.jinja' import skills_found with context -%}
    {{ not (_copier_conf.defaults or roo_before or roo_in_the_way or roo_skill_dirs
      or 'roo_skills_repo' in _copier_conf.data) and skills_found() == 'Found 0 skills.' }}

roo_skills_repo:
  help: A git URL or owner/name to clone skills from
  type: str
  when: false
  default: "{{ 'jezweb/claude-skills' if roo_clone_offer }}"

roo_python:
  help: How modes spell Python
  type: str
  ask: *first_time
  default: "{{ roo_before.get('roo_python', 'py -3' if _copier_conf.os == 'windows' else 'python3') }}"
  validator: >-
    {% if not roo_python | regex_search('^[\\w./~][\\w./~:\\\\ +-]{0,39}\\Z') %}
    Give a plain command of up to 40 characters, such as python3 or py -3.
    {% endif %}

# Copier drops a stored answer that fails its validator, so the last test renews it at each run.
# As this validator always runs before anything is written, it also refuses a link out.
roo_own_commands:
  help: Slash commands of your own, to be left alone
  type: yaml
  ask: false
  default: "{{ roo_their_commands | to_json }}"
  validator: >-
    {% from 'tasks/probe.jinja' import outside with context %}
    {% if outside %}
    {{ outside[0] }} is a link that leaves the project, and Copier does not write through one.
    Nothing was written. Make it a real folder, with links to single files in it if you like.
    {% elif roo_own_commands | type_debug != 'list'
      or roo_own_commands | map('string') | map('regex_search', '^[\\w-]+\\Z') | reject | list %}
    Give a list of names, such as [release].
    {% elif roo_their_commands | reject('in', roo_own_commands) | list
      or ('roo_own_commands' not in _copier_conf.data and roo_own_commands != roo_their_commands) %}
    Your own commands here are {{ roo_their_commands }}. List them, or move them away to get ours.
    {% endif %}

roo_mcp:
  help: Register the reader as an MCP server, so that Architect and Ask can load skills too?
  type: bool
  ask: *first_time
  default: "{{ roo_before.get('roo_mcp', false) }}"

roo_other_agents:
  help: Other agents to tell about the skills, through AGENTS.md
  type: str
  multiselect: true
  choices: [kilo, cline]
  ask: *first_time
  default: "{{ roo_before.get('roo_other_agents', []) | to_json }}"
