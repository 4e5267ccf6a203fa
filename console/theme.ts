const KEY = 'custody-theme';
const prefersDark = matchMedia('(prefers-color-scheme: dark)');

/** The system's theme, until the reader picks one. */
export function applyTheme(): void {
  document.documentElement.dataset.theme = localStorage.getItem(KEY) ?? (prefersDark.matches ? 'dark' : 'light');
}

export function switchTheme(): void {
  localStorage.setItem(KEY, document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark');
  applyTheme();
}

prefersDark.addEventListener('change', applyTheme);
