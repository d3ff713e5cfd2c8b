<?xml version="1.0" ?>
<resource-agent name="fence_stock" shortdesc="Power switch of the stock lab">
  <longdesc>Switches the power of a User-Mode Linux host.</longdesc>
  <parameters>
    <parameter name="action" unique="0" required="1">
      <content type="string" default="off"/>
      <shortdesc lang="en">Fencing action</shortdesc>
    </parameter>
    <parameter name="plug" unique="0" required="1">
      <content type="string"/>
      <shortdesc lang="en">The host's name</shortdesc>
    </parameter>
  </parameters>
  <actions>
    <action name="on" automatic="0"/>
    <action name="off"/>
    <action name="status"/>
    <action name="metadata"/>
  </actions>
</resource-agent>
