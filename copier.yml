# Copier asks the questions, and writes the files of template/ that the project lacks. Then one task,
# tasks/run.py, runs our installer. That merges upgrades into the other files, builds the reader, adds
# our entries to the user's files and writes the index. Longer defaults are in tasks/defaults.jinja.

_min_copier_version: "9.19.1"
_subdirectory: template
_answers_file: "{{ roo_answers_file }}"

# Files of the project that the defaults below read. Copier loads each on first use.
_external_data:
  usual_answers: .copier-answers.yml
  our_answers: "{{ _copier_conf.answers_file }}"

# An update also renders these with the old answers, which may lack ours.
_exclude:
  - __pycache__
  - /_texts
  - "{% if not _copier_conf.data.get('_for_task') %}/_entries{% endif %}"
  - "{% if 'roo' not in roo_agents | default(['roo']) %}/.roo/rules*\n/.roo/commands{% endif %}"
  - "{% if roo_clinerules_is_file | default(false) %}/.clinerules{% endif %}"

# Copier would stop half-way at a file that differs, or lose edits to it. So the task sees to those.
_skip_if_exists:
  - /.*/**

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
      - "--force={{ _copier_conf.data.get('_force', false) | bool }}" # as `init --force`
    when: "{{ _copier_operation == 'copy' }}"
_migrations:
  - command: ["{{ _copier_python }}", -B, "{{ _copier_conf.src_path }}/tasks/run.py", before-update]
    when: "{{ _stage == 'before' }}"
  - command: *install

# --- Facts: worked out at each run, never asked and never stored. ---

roo_rules: # These three name the texts in template/_texts/.
  when: false
  type: yaml
  default: [02-cli-usage, 03-skill-patterns]

roo_commander_rules:
  when: false
  type: yaml
  default: [00-core-identity, 01-orchestration, 02-skill-routing]

roo_commands:
  when: false
  type: yaml
  default: [wrap-session, continue-session, list-skills, load-skill, explore-idea, plan-project,
    plan-feature, github-release, release]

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

roo_clinerules_is_file: # Then the task puts Cline's files under .cline/ instead.
  when: false
  type: bool
  default: |-
    {% from 'tasks/defaults.jinja' import project_has with context -%}
    {{ project_has('.clinerules') != '' }}

# --- The answers. They are asked once; change one later with `-d NAME=VALUE` or `--ask NAME`. ---

roo_agents:
  help: The agents to install for; roo serves Zoo Code too
  type: str
  multiselect: true
  choices: [roo, kilo, cline, opencode]
  ask: "{{ roo_first_install }}"
  default: >-
    {{ roo_previous.get('roo_agents', ['roo'] + roo_previous.get('roo_other_agents', [])) | to_json }}
  validator: "{% if not roo_agents %}Choose at least one.{% endif %}"

# This question exists for its validator, the only way to stop Copier before its first write.
# It is never asked or stored, and stands here because it needs roo_agents.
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
  help: Name the skills of your home folder in a second index, which git ignores?
  type: bool
  ask: "{{ roo_first_install }}"
  default: "{{ roo_previous.get('roo_personal_skills', true) }}"

roo_clone_offer:
  help: You have no skills yet. Add those of github.com/jezweb/claude-skills to ~/.claude/skills?
  type: bool
  default: false
  when: >-
    {% from 'tasks/defaults.jinja' import any_skills with context -%}
    {{ roo_first_install and not _copier_conf.defaults and not roo_skill_dirs
       and 'roo_skills_repo' not in _copier_conf.data and not any_skills() }}

roo_skills_repo:
  help: A git URL or owner/name, whose skills are added to ~/.claude/skills
  type: str
  when: false
  default: "{{ 'jezweb/claude-skills' if roo_clone_offer }}"

roo_python:
  help: The command that runs Python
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

roo_folder: # Where the settings and the starter skills are. The hosts' tools do not expand ~.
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

roo_our_files: # For the commands that commit them.
  when: false
  type: str
  default: >-
    `.roo`,{{ ' `.roomodes`,' if 'roo' in roo_agents }}{{ ' `.kilo`,' if 'kilo' in roo_agents }}{{
    ' `.opencode`,' if 'opencode' in roo_agents }}{{ ' its files in `.clinerules/` or `.cline/`,' if 'cline' in roo_agents }}
    its `.copier-answers` file and its lines in `.gitignore`

roo_own_commands: # The task adds those that it finds, and drops those that are gone.
  help: Slash commands of your own, to be left alone
  type: yaml
  ask: false
  default: "{{ roo_previous.get('roo_own_commands', []) | to_json }}"
  validator: >-
    {% if roo_own_commands | type_debug != 'list' or roo_own_commands | reject('string') | list %}
    Give a list of names, such as [release].
    {% endif %}

roo_mcp:
  help: Register the reader as an MCP server in Roo, so that Architect and Ask can search skills too?
  type: bool
  ask: "{{ roo_first_install }}"
  default: "{{ roo_previous.get('roo_mcp', false) }}"
