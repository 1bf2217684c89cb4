"""A browser, through Debian's Selenium. A script that uses it runs on /usr/bin/python3.

It is headless Chromium, or WebKitGTK if TPUINFER_BROWSER is "webkit". That one needs a display.
"""
import glob
import os
import shutil
import time
import unittest

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.webkitgtk.options import Options as WebKitOptions

from feed_harness import wait_for

# Width, height, and pixels to a point. A phone's are what its browser's own bars leave.
SIZES = {"small": (320, 560, 2), "phone": (390, 720, 2), "sideways": (800, 340, 2),
         "laptop": (1366, 720, 1)}
IS_WEBKIT = os.environ.get("TPUINFER_BROWSER") == "webkit"
DOUBLE_TAP_SECONDS = 0.6

needs_chromium = unittest.skipIf(IS_WEBKIT, "only Chromium's driver can do this")


class Pilot:
    """What a pilot does, in either browser."""

    def value_of(self, expression):
        return self.execute_script("return " + expression)

    def visible(self, selector, text=""):
        """Waits for such an element to be shown, with that in its text."""
        find = """return [...document.querySelectorAll(arguments[0])].find(one =>
            one.checkVisibility({visibilityProperty: true}) &&
            one.textContent.includes(arguments[1]))"""
        return wait_for(lambda: self.execute_script(find, selector, text), f"{selector} {text}")

    def press(self, selector, text=""):
        """Once it can be pressed."""
        button = self.visible(f":is({selector}):not([aria-disabled=true])", text)
        self.execute_script("arguments[0].scrollIntoView({block: 'nearest'})", button)
        button.click()
        self.await_painting()

    def await_painting(self):
        self.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(() => arguments[0]()))")

    def tap_at(self, x, y, times=1):
        """With a finger's pause before it, so that only its own taps can make a double one."""
        time.sleep(DOUBLE_TAP_SECONDS)
        actions = webdriver.ActionChains(self, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(round(x), round(y))
        for _ in range(times):
            actions.w3c_actions.pointer_action.click().pause(0.08)
        actions.perform()
        self.await_painting()

    def middle_of(self, selector, text=""):
        box = self.visible(selector, text).rect
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def choose(self, selector, option):
        self.visible(selector)
        wait_for(lambda: self.execute_script(
            """const select = document.querySelector(arguments[0]);
            select.value = arguments[1];
            return select.value && select.dispatchEvent(new Event('change'))""", selector, option),
            option)
        self.await_painting()

    def texts(self, selector):
        return self.execute_script(
            """return [...document.querySelectorAll(arguments[0])].filter(one =>
                one.checkVisibility()).map(one => one.textContent)""", selector)

    def property_of(self, selector, name):
        return self.find_element(By.CSS_SELECTOR, selector).get_property(name)

    def await_no_dialog(self):
        wait_for(lambda: not self.texts("dialog"), "the dialog to close")

    def await_live(self):
        self.visible("#link", "Live")


class Chromium(Pilot, webdriver.Chrome):
    def __init__(self, size="laptop"):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in ("--headless", "--disable-gpu", "--disable-quic", "--no-proxy-server",
                     "--disable-background-networking", "--disable-component-update",
                     "--disable-dev-shm-usage",
                     "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                     *(["--no-sandbox"] if os.geteuid() == 0 else [])):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        super().__init__(service=Service(shutil.which("chromedriver")), options=options)
        self.resize(size)

    def resize(self, size):
        width, height, density = SIZES[size]
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": density,
            "mobile": size != "laptop"})

    def before_each_page(self, script):
        self.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": script})

    def complaints(self):
        """What has been written to the console since the last call."""
        return [entry["message"] for entry in self.get_log("browser")]


class WebKit(Pilot, webdriver.WebKitGTK):
    def __init__(self, size="laptop"):
        options = WebKitOptions()
        options.binary_location = glob.glob("/usr/lib/*/webkit2gtk-4.*/MiniBrowser")[0]
        options.add_argument("--automation")
        super().__init__(shutil.which("WebKitWebDriver"), options=options,
                         service_log_path=os.devnull)
        self.resize(size)

    def resize(self, size):
        """As near as its toolbar allows."""
        width, height, _ = SIZES[size]
        self.set_window_size(width, height + self.value_of("outerHeight - innerHeight"))

    def get(self, url):
        super().get(url)
        self.execute_script("""window.complaints = [];
            for (const type of ['error', 'unhandledrejection', 'securitypolicyviolation'])
                addEventListener(type, event => complaints.push(
                    String(event.message ?? event.reason ?? event.blockedURI)))""")

    def complaints(self):
        """Its driver has no console, so these are the page's uncaught errors."""
        return self.value_of("window.complaints?.splice(0) ?? []")


Browser = WebKit if IS_WEBKIT else Chromium
