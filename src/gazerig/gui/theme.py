"""The console's look: dark, for a dark room, in colours that any colour vision tells apart."""

from PyQt6.QtGui import QColor, QPalette
from PyQt6.QtWidgets import QApplication

WINDOW, PANEL, RAISED, EDGE = "#14171c", "#1c2027", "#2a303a", "#3a424f"
TEXT, MUTED, DISABLED = "#e4e8ee", "#a0a9b6", "#69727f"
# Okabe and Ito's.
BLUE, ORANGE, YELLOW, PINK = "#56b4e9", "#e69f00", "#f0e442", "#cc79a7"

# A level always comes with its sign, so that colour never carries it alone.
SIGNS = {"ok": "✓", "warning": "▲", "problem": "✕", "": ""}
COLOURS = {"ok": BLUE, "warning": YELLOW, "problem": "#ff8a4c", "": TEXT}

_STYLE = f"""
* {{ font-size: 12px; }}
QLabel[role=title] {{ font-size: 18px; font-weight: 600; }}
QLabel[role=value] {{ font-size: 15px; font-weight: 600; }}
QLabel[role=muted] {{ color: {MUTED}; }}
QLabel[role=heading] {{ color: {MUTED}; font-size: 11px; font-weight: 600; }}
QLabel[role=alarm] {{ font-size: 20px; font-weight: 700; padding: 6px; color: black;
    background: {YELLOW}; border-radius: 4px; }}
QLabel[role=alarm][flash=true] {{ background: #ff7a2f; }}
QFrame[role=card] {{ background: {PANEL}; border-radius: 6px; }}
QPushButton {{ background: {RAISED}; border: 1px solid {EDGE}; border-radius: 4px;
    padding: 5px 10px; }}
QPushButton:hover, QPushButton:focus {{ border-color: {BLUE}; }}
QPushButton[role=primary] {{ background: {BLUE}; border-color: {BLUE}; color: black;
    font-weight: 600; }}
QPushButton:disabled {{ background: {PANEL}; border: 1px dashed {EDGE}; color: {DISABLED}; }}
QLineEdit {{ background: {WINDOW}; border: 1px solid {EDGE}; border-radius: 4px; padding: 4px; }}
QLineEdit:focus {{ border-color: {BLUE}; }}
QComboBox, QAbstractSpinBox {{ min-height: 22px; }}
QCheckBox::indicator:unchecked {{ border: 1px solid {MUTED}; border-radius: 2px; }}
QListWidget {{ background: {PANEL}; border: none; border-radius: 6px;
    padding: 3px; outline: none; }}
QListWidget[role=choices]::item {{ padding: 3px; border-left: 3px solid transparent; }}
QListWidget[role=choices]::item:selected {{ background: {RAISED}; color: {TEXT};
    border-left-color: {BLUE}; }}
QTabWidget::pane {{ border: none; border-top: 1px solid {RAISED}; }}
QTabBar::tab {{ padding: 6px 18px; color: {MUTED}; border-bottom: 2px solid transparent; }}
QTabBar::tab:selected {{ color: {TEXT}; border-bottom-color: {BLUE}; }}
QTabBar::tab:disabled {{ color: {DISABLED}; }}
"""


def apply_theme(app: QApplication) -> None:
    role, palette = QPalette.ColorRole, QPalette(QColor(RAISED), QColor(WINDOW))
    for part in (role.WindowText, role.Text, role.ButtonText, role.ToolTipText):
        palette.setColor(part, QColor(TEXT))
        palette.setColor(QPalette.ColorGroup.Disabled, part, QColor(DISABLED))
    colours = {role.Base: PANEL, role.ToolTipBase: RAISED, role.PlaceholderText: MUTED}
    for part, colour in (colours | {role.Highlight: BLUE, role.HighlightedText: WINDOW}).items():
        palette.setColor(part, QColor(colour))
    app.setStyle("Fusion")
    app.setPalette(palette)
    app.setStyleSheet(_STYLE)


def signed(level: str, text: str) -> str:
    """
    >>> signed("warning", "Samples arrive in bursts."), signed("", "Trial 4")
    ('▲ Samples arrive in bursts.', 'Trial 4')
    """
    return f"{SIGNS[level]} {text}".strip()
