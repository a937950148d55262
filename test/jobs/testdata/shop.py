import os

from ray import serve


@serve.deployment
class Shop:
    def reconfigure(self, config):
        self.greeting = config["greeting"]

    def __call__(self):
        return f"{self.greeting} from {os.environ['SHOP_VERSION']}"


app = Shop.bind()
