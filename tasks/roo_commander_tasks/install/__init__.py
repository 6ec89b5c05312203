"""Install the template: all that a copy or an update needs beyond rendering by Copier."""
